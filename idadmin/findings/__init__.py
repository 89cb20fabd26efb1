"""Audits, and the triage of what they find."""
