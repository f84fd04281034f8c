"""Takes alarms to the webhook, and through Apprise to e-mail, chat and pagers."""
