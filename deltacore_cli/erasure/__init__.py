"""Forgetting: plan, hide, rewrite, derive again, verify, certify."""
