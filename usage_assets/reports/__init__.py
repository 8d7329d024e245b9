"""Questions put to the ledger. The command line, the dashboard and Python share them."""
