"""Between the guard and the devices: what each reading is worth, and how a value is handed back."""
