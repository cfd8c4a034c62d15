"""RAPID and IDS: mining, the seven-term objective, maximisers and tuning."""
