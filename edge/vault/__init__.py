"""Encrypted templates, consent and the audit trail."""
