"""The learners. Each turns distinct binned rows into a draft of rules."""
