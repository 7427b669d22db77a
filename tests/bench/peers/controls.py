"""The close controls with their default thresholds, in plain `csv` and `decimal`.

The benchmark times this beside `pactroom controls FILE --json`, and a property test holds the
two against each other. It reads only clean files. Usage: controls.py FILE PERIOD CURRENCIES
"""

import csv
import json
import sys
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, getcontext

CENT = Decimal("0.01")
ZERO = Decimal(0)


def amount(text: str) -> Decimal | None:
    try:
        return Decimal(text)
    except InvalidOperation:
        return None


def written(number: Decimal | None) -> str | None:
    if number is None:
        return None
    cents = number.quantize(CENT)
    return f"{cents + 0 if cents == number else number.normalize():f}"


def variance_controls(percent: Decimal | None, commentary: str) -> list[str]:
    if percent is not None and abs(percent) < 5:
        return []
    size = "C01" if percent is None or abs(percent) > 10 else "C02"
    return [size] if commentary else [size, "C05"]


def main(path: str, period: str, currencies: list[str]) -> None:
    getcontext().prec = 80
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    occurrences = Counter(row["record_id"] for row in rows)
    results: list[dict[str, object]] = []
    sums: dict[str, dict[str, Decimal]] = {}
    left_out = 0
    for line, row in enumerate(rows, start=2):
        actual, forecast = amount(row["actual"]), amount(row["forecast"])
        variance = percent = None
        controls = []
        if actual is not None and forecast is not None:
            variance = actual - forecast
            if forecast:
                percent = (variance * 100 / abs(forecast)).quantize(CENT, ROUND_HALF_UP)
            elif not actual:
                percent = ZERO
            controls = variance_controls(percent, row["commentary"])
        if actual is not None and forecast is not None and row["currency"]:
            total = sums.setdefault(row["currency"], {"actual": ZERO, "forecast": ZERO})
            total["actual"] += actual
            total["forecast"] += forecast
        else:
            left_out += 1
        if row["mapping_status"] not in ("VALID", ""):
            controls.append("C03")
        if occurrences[row["record_id"]] > 1:
            controls.append("C04")
        if row["period"] not in (period, "") or row["currency"] not in (*currencies, ""):
            controls.append("C06")
        if variance is None or not all(row[name] for name in row if name != "commentary"):
            controls.append("C07")
        status = "pass" if not controls else "warning" if controls == ["C02"] else "review"
        results.append(
            {
                "record_id": row["record_id"],
                "line": line,
                "status": "error" if "C07" in controls else status,
                "variance": written(variance),
                "variance_pct": written(percent),
                "controls": sorted(controls),
            }
        )
    totals = {code: {name: written(sums[code][name]) for name in sums[code]} for code in sums}
    print(json.dumps({"rows": results, "totals": totals, "left_out": left_out}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3].split(","))
