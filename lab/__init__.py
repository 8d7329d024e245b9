"""Run real agents against a stand-in model service, and compare the ledger with its bill."""
