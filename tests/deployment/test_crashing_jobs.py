from django.utils import timezone

from idadmin.jobs import queue
from idadmin.jobs.models import LEASE, Job


def claim():
    return queue.claim(["portal"], ["batch"])


def test_a_job_whose_worker_keeps_dying_is_given_up_until_somebody_starts_it_again(db):
    job = queue.enqueue("batch", "portal", by="tester", resumable=True)
    for _ in range(3):
        assert claim() == job
        Job.objects.update(heartbeat=timezone.now() - LEASE * 2)
        queue.reap()
    assert claim() is None
    job.refresh_from_db()
    assert (job.status, "died 3 times" in job.note, bool(job.finished)) == ("failed", True, True)
    assert queue.enqueue("batch", "portal", by="tester", resumable=True) == claim() != job


def test_an_orderly_shutdown_is_no_crash(db):
    job = queue.enqueue("batch", "portal", by="tester", resumable=True)
    for _ in range(5):
        queue.abandon(claim())
    assert claim() == job
