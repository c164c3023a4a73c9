"""How large is a search? Probes and samples of its tree, and the forecasts made from them."""
