"""Repairs as operators meet them: approvals, reference searches, batches and rechecks."""
