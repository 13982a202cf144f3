"""The certificate checker. It shares no code with the search; see docs/certificates.md."""
