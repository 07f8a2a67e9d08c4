"""Results for people and for other programs: tables, maps and JSON."""
