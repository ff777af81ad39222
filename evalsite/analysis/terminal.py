from evalsite.analysis.layout import Table, method_summary, report_tables, shown_comparisons
from evalsite.stats.report import Report


def as_text(report: Report) -> str:
    verdicts = "\n".join(f"{e.criterion}: {e.verdict}" for e in shown_comparisons(report))
    tables = map(_aligned, report_tables(report))
    return "\n\n".join(filter(None, [*report.notes, *tables, verdicts, method_summary(report)]))


def _aligned(table: Table) -> str:
    body = [
        [f"{'*' * cell.strong}{cell.text} {cell.interval}".strip() for cell in row]
        for row in table.rows
    ]
    widths = [max(map(len, column)) for column in zip(table.header, *body, strict=True)]
    lines = [
        "  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip()
        for row in (table.header, ["-" * width for width in widths], *body)
    ]
    return "\n".join([table.title, *lines, *table.notes])
