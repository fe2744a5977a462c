"""Places photos of plain things, taken in order, by their straight edges and faint corners."""
