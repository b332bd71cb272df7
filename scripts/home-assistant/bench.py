"""Gives llamero the Home LLM benchmark's sentences, and judges each by the states that it leaves."""

import argparse
import asyncio
import json
import logging
import os
import subprocess
import tempfile
from pathlib import Path

from house import Case, House, Json, house_for, only_loopback, read_cases


def settings(house: House, args: argparse.Namespace) -> Json:
    server = {"url": house.url, "headers": {"Authorization": "Bearer ${HA_TOKEN}"}}
    home = {
        "description": "Controls and reports on the smart home through Home Assistant.",
        "tools": [],
        "mcp_servers": {"home-assistant": server},
    }
    model = {
        "name": args.model,
        "tool_calling": args.tool_calling,
        "context_window": 8192,
        "temperature": 0,
        "options": {"num_predict": 400, "seed": 1},
    }
    return {"model": model, "subagents": {"home": home}}


def ask(case: Case, house: House, args: argparse.Namespace) -> tuple[str, float]:
    """The answer, and the model's seconds. Each case has its own home, but the host's cache stays warm."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "settings.yaml")
        file.write_text(json.dumps(settings(house, args)))
        variables = os.environ | {"LLAMERO_CONFIG": str(file), "HA_TOKEN": house.token}

        def llamero(*arguments: str) -> bytes:
            command = [os.environ["LLAMERO_BIN"], *arguments]
            return subprocess.run(
                command,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            ).stdout

        answer = json.loads(llamero("ask", "--yes", "--json", case.sentence))["answer"]
        runs = json.loads(llamero("trace", "--json"))
    return answer, sum(run["prefill_ms"] + run["generation_ms"] for run in runs) / 1000


async def main(args: argparse.Namespace) -> None:
    cases = [case for case in read_cases(args.dataset) if args.only in case.name]
    right = 0
    all_seconds = 0.0
    for case in cases:
        async with house_for(case) as house:
            before = await house.states()
            answer, seconds = await asyncio.to_thread(ask, case, house, args)
            faults = case.faults(before, await house.states(), answer)
        right += not faults
        all_seconds += seconds
        print(
            f"{'FAIL' if faults else 'ok  '} {seconds:3.0f} s  {case.sentence!r} > {answer!r} {faults or ''}",
            flush=True,
        )
    print(f"{right} of {len(cases)} right, {all_seconds:.0f} model seconds")


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "dataset", type=Path, help="a folder such as datasets/assist-mini"
    )
    parser.add_argument("--model", default="smol3:3b")
    parser.add_argument(
        "--tool-calling", default="auto", choices=["auto", "native", "guided"]
    )
    parser.add_argument(
        "--only", default="", help="a part of the names of the cases to run"
    )
    arguments = parser.parse_args()
    if not only_loopback():
        parser.error(
            "a model may make up an address, so this needs a network that has only loopback"
        )
    asyncio.run(main(arguments))
