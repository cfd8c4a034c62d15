"""Score a frame with a PMML document in pypmml, which needs Java. Its gateway listens on loopback only."""

import json

import pandas as pd

from rapidrules.formats.pmml_fields import xml_text


def run_pmml(xml: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The columns `prediction`, `probability` (for numbers, the spread) and `rule`, by position.

    pypmml's own `predict(frame)` rounds to ten decimals and turns infinities into nulls. This sends the same
    single JSON batch, with every float64 exact.
    """
    from pypmml import Model

    model = Model.fromString(xml)
    names = model.inputNames
    frame = frame.rename(columns=lambda name: xml_text(str(name)))
    columns = [map(_json_cell, frame[name].astype(object).where(frame[name].notna(), None)) for name in names]
    rows = [f"[{','.join(cells)}]" for cells in zip(*columns, strict=True)] if names else ["[]"] * len(frame)
    scored = json.loads(model.predict(f'{{"columns":{json.dumps(names)},"data":[{",".join(rows)}]}}'))
    return pd.DataFrame(scored["data"], columns=["prediction", "probability", "rule"], index=frame.index)


def _json_cell(cell: object) -> str:
    text = json.dumps(cell)
    return text.replace("Infinity", "1e999") if isinstance(cell, float) else text
