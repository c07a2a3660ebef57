"""The audit of a user's decisions or model: who is harmed, how surely, why, and what would help."""

from fairbench.audit.api import audit
from fairbench.audit.finding import Alternative, Finding
from fairbench.audit.result import Audit

__all__ = ["Alternative", "Audit", "Finding", "audit"]
