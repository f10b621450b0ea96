"""Dates in text: `grammar` finds the expressions, `calendar` works out their days, `periods` reads them in context."""

from triaxis.language.dates.periods import Period, find_periods

__all__ = ["Period", "find_periods"]
