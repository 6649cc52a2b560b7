"""The IHLC paper's learned rewriter."""
