"""Reading a knapsack from options, spreadsheets, JSON and the published formats."""
