"""Turns raw results into the report's lines: checked values, ratios, and met or missed."""

from digest import difference
from row import OURS, REFERENCE


def outcome(row, facts, reference, quantity):
    """One side's {"value": ...}, {"failed": why} or {"wrong": why}; unchecked counts as failed."""
    if "error" in facts:
        return {"failed": facts["error"]}
    if "wrong" in facts:
        return {"wrong": facts["wrong"]}
    if not facts.get("checked"):
        if "digest" not in reference:
            return {"failed": f"NumPy gave nothing to check against: {reference.get('error')}"}
        if why := difference(row, facts["digest"], reference["digest"]):
            return {"wrong": why}
    rounds = {"rounds": facts["rounds"]} if quantity == "seconds" else {}
    return {"value": facts[quantity]} | rounds


def judge(line, rivals):
    ours = line["sides"][OURS]
    if "value" not in ours:
        return {"verdict": "wrong" if "wrong" in ours else "failed"}
    values = {
        side: each["value"]
        for side, each in line["sides"].items()
        if side in rivals and "value" in each
    }
    if not values:
        return {"verdict": "correct"}
    best = min(values, key=values.get)
    ratio = ours["value"] / values[best]
    if line["target"] is None:
        verdict = "correct"
    elif ratio > line["target"]:
        verdict = "missed"
    else:
        verdict = "met" if len(values) == len(rivals) else "met, peer absent"
    return {"best": best, "ratio": ratio, "verdict": verdict}


def make_line(row, results, earlier, memory):
    name = f"{row.name}_memory" if memory else row.name
    peers = results.rows[row.peer_row or row.name]
    measured = {side: peers[side] for side in row.peers if side in peers}
    measured[OURS] = results.rows[row.name][OURS]
    reference = peers.get(REFERENCE, {})
    quantity = "peak_bytes" if memory else "seconds"
    sides = {side: outcome(row, facts, reference, quantity) for side, facts in measured.items()}
    for side, each in earlier.get(name, {}).items():
        if side not in sides and "value" in each:
            sides[side] = {"value": each["value"], "reused": True}
    line = {
        "name": name,
        "section": row.section,
        "title": f"{row.title}: peak memory" if memory else row.title,
        "unit": "bytes" if memory else "seconds",
        "target": row.memory_target if memory else row.target,
        "repeats": row.repeats,
        "sides": sides,
    }
    return line | judge(line, row.rivals)


def make_lines(rows, results, earlier_lines):
    earlier = {line["name"]: line["sides"] for line in earlier_lines}
    return [
        make_line(row, results, earlier, memory)
        for row in rows
        for memory in ([False, True] if row.memory_target else [False])
    ]
