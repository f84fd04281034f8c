"""Between the guard and the devices: polling, what each reading is worth, writing, and handing back."""
