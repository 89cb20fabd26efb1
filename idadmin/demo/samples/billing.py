"""Customers and their invoices, in both stores. The writer `billing-v2` took over three nights ago."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from psycopg import Connection

from idadmin.demo.samples.concepts import write_version
from idadmin.demo.samples.invent import ago
from idadmin.demo.writers import ACTIVE, DELETED, delete, save

CUSTOMERS = ("harbour-freight", "juniper-foods", "kestrel-air", "lumen-optics", "northwind-mills", "orchard-health")
INVOICES = 48
FOLDER = "Acme/Billing"
CUSTOMER, INVOICE = "v1:billing:customer", "v1:billing:invoice"


class Write(NamedTuple):
    at: datetime
    by: str
    status: str


def write_mesh(db: Connection) -> None:
    for id in CUSTOMERS:
        save(db, f"{FOLDER}/Customers", id, 1, _customer(id), at=ago(200), node_type="Customer", name=_name(id))
    for number in range(INVOICES):
        id = f"INV-{1001 + number}"
        for version, (at, by, status) in enumerate(_writes(number), 1):
            content = {"$type": "Invoice", **_invoice(number, status, f"{FOLDER}/Customers/")}
            state = DELETED if status == "void" and number % 2 else ACTIVE
            save(db, f"{FOLDER}/Invoices", id, version, content, at=at, by=by, node_type="Invoice", state=state)
        if status == "void" and state == ACTIVE:
            delete(db, f"{FOLDER}/Invoices/{id}")


def write_memql(db: Connection) -> None:
    for id in CUSTOMERS:
        write_version(db, CUSTOMER, f"{CUSTOMER}:{id}", _customer(id), ago(200), "crm-sync")
    for number in range(INVOICES):
        id = f"{INVOICE}:{1001 + number}"
        for at, by, status in _writes(number):
            invoice = {"title": f"INV-{1001 + number}", **_invoice(number, status, f"{CUSTOMER}:")}
            write_version(db, INVOICE, id, {"id": id, "deleted": True} if status == "void" else invoice, at, by)


def _writes(number: int) -> Iterator[Write]:
    """A quarter of the invoices became overdue last night. Most others were paid earlier, and a few voided."""
    yield Write(ago(45 - number * 0.7), "billing-v1", "open")
    run = _last_night() + timedelta(seconds=15 * number)
    if number % 4 == 1:
        yield Write(run, "billing-v2", "overdue")
    elif number % 4 == 2:
        yield Write(run - timedelta(days=2 - number // 4 % 2, hours=2), "billing-v2", "paid")
    elif number % 12 == 0:
        yield Write(ago(9 - number / 12), "analyst", "void")
    elif number == 3:
        yield Write(ago(4), "analyst", "void")
    elif number % 4 == 3:
        yield Write(ago(8 - number / 12), "billing-v1", "paid")


def _last_night() -> datetime:
    """Return the last 02:00 UTC that leaves the run time to finish, but no more than 23 hours ago."""
    latest = ago(minutes=15)
    return max(latest.replace(hour=2, minute=0, second=0, microsecond=0) - timedelta(latest.hour < 2), ago(hours=23))


def _customer(id: str) -> dict[str, object]:
    return {"name": _name(id), "terms": "net 30", "billingEmail": f"accounts@{id}.example"}


def _name(id: str) -> str:
    return id.replace("-", " ").title()


def _invoice(number: int, status: str, customers: str) -> dict[str, object]:
    return {
        "customer": customers + CUSTOMERS[number * 7 // 5 % len(CUSTOMERS)],
        "status": status,
        "total": {"amount": 180 + number * 733 % 4200, "currency": "EUR"},
        "due": f"{ago(2 + number % 9 if status == 'overdue' else -5 - number % 20):%F}",
    }
