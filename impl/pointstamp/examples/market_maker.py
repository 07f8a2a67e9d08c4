"""The functions of ``market_maker.brooklet``."""

from typing import Any

Quote = tuple[str, str, int, int]
Sale = tuple[str, int]
ByTicker = dict[str, int]

_END_PORT = 1


def select_large(quote: Quote, port: int, least: int) -> list[Quote]:
    side, _, _, shares = quote
    return [quote] if side == "ask" or shares >= least else []


def match(quote: Quote, port: int, asks: ByTicker) -> tuple[list[Sale], ByTicker]:
    side, ticker, price, shares = quote
    if side == "ask":
        asks[ticker] = price
    is_sale = side == "bid" and ticker in asks and price >= asks[ticker]
    return [(ticker, shares)] if is_sale else [], asks


def total(sale: Any, port: int, sold: ByTicker) -> tuple[list[Sale], ByTicker]:
    if port == _END_PORT:
        return sorted(sold.items()), {}
    ticker, shares = sale
    sold[ticker] = sold.get(ticker, 0) + shares
    return [], sold
