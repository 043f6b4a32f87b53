"""Any range of the record, plotted and fitted from summaries of its rows."""
