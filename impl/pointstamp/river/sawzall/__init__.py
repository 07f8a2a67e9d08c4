"""Sawzall: a program is run on each record by itself, and emits to tables that aggregate."""
