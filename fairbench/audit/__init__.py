"""The audit of a user's own data: which pipeline choice hurts which group, and by how much."""

from fairbench.audit.api import audit
from fairbench.audit.finding import Finding
from fairbench.audit.result import Audit

__all__ = ["Audit", "Finding", "audit"]
