"""The files of the demo's two projects."""

SHOP, TIDES = "/home/demo/bookshop", "/home/demo/tides"

CART = '''\
"""Works out what a customer pays."""

from decimal import Decimal

from bookshop.models import Line

VAT = Decimal("0.07")


def total(lines: list[Line]) -> Decimal:
    """Returns the price of the lines, with VAT."""
    prices = (line.price * line.quantity * (1 + VAT) for line in lines)
    return sum(round(price, 2) for price in prices)


def count(lines: list[Line]) -> int:
    return sum(line.quantity for line in lines)
'''

FIXED_CART = '''\
"""Works out what a customer pays."""

from decimal import ROUND_HALF_UP, Decimal

from bookshop.models import Line

VAT = Decimal("0.07")
CENT = Decimal("0.01")


def total(lines: list[Line]) -> Decimal:
    """Returns the price of the lines, with VAT."""
    net = sum((line.price * line.quantity for line in lines), Decimal(0))
    return (net * (1 + VAT)).quantize(CENT, ROUND_HALF_UP)


def count(lines: list[Line]) -> int:
    return sum(line.quantity for line in lines)
'''

CART_TEST = """\
from decimal import Decimal

from bookshop.cart import total
from bookshop.models import Line


def test_rounds_once():
    lines = [Line(isbn, Decimal("4.95"), quantity=1) for isbn in "abc"]
    assert total(lines) == Decimal("15.89")
"""

SEARCH = """\
import type { Book } from "./catalogue";

/** Returns the books whose title or author has every word of the query. */
export function search(books: Book[], query: string): Book[] {
  const words = fold(query).split(/\\s+/).filter(Boolean);
  return books.filter((book) => words.every((word) => fold(`${book.title} ${book.author}`).includes(word)));
}

const fold = (text: string) => text.normalize("NFD").replace(/\\p{M}/gu, "").toLowerCase();
"""

MIGRATION = "CREATE INDEX CONCURRENTLY orders_by_customer\n    ON orders (customer_id, placed_at DESC);\n"

SHOP_FILES = {
    "README.md": "# Bookshop\n\nThe catalogue, cart and orders of a small bookshop.\n",
    "bookshop/cart.py": CART,
    "bookshop/orders.py": 'HISTORY = "SELECT * FROM orders WHERE customer_id = %s ORDER BY placed_at DESC"\n',
    "web/catalogue.ts": "export interface Book {\n  isbn: string;\n  title: string;\n  author: string;\n}\n",
}

MODEL = """\
/// Returns the height of the water in metres, `hours` after the epoch.
pub fn height(station: &Station, hours: f64) -> f64 {
    let waves = station.constituents.iter();
    station.mean + waves.map(|w| w.amplitude * (w.speed * hours - w.phase).cos()).sum::<f64>()
}
"""

TIDES_FILES = {
    "README.md": "# Tides\n\nAn HTTP service that predicts the tide at a harbour.\n",
    "src/model.rs": MODEL,
}
