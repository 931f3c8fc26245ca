"""The HTTP service. `docs/http.md` describes it."""
