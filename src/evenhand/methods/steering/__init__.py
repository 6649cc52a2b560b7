"""Activation steering, after the IHLC paper."""
