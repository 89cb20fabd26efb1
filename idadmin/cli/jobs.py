"""Runs a job in the command's own process, with a progress bar on a terminal."""

import sys
from collections.abc import Callable

from idadmin.content.text import visible
from idadmin.jobs.models import Job
from idadmin.jobs.running import Run
from idadmin.stores.errors import StoreError


def run_here(job: Job, work: Callable[[Run], None]) -> Job:
    if not sys.stderr.isatty():
        return Run(job).execute(work)
    from rich import progress  # Slow to import, and only a terminal needs it.
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(f"Starting the {job}", total=1)
        return Run(job, lambda done, note: bar.update(task, completed=done, description=visible(note))).execute(work)


def finished(job: Job) -> Job:
    """The job, if it ran to its end."""
    if job.status != Job.Status.DONE:
        raise StoreError(f"The {job} did not finish. {job.note}")
    return job
