"""The review page, and the proxy that it plays."""
