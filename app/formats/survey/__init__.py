"""What a survey keeps: its buildings, its looks at them and its state."""
