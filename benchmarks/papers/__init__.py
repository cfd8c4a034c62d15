"""The tables of the RAPID paper and the IMLI slides, each with the published figure beside ours."""
