"""Rebuilding the thesis's tables, and judging each printed cell against ours."""
