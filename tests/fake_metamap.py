"""A stand-in for MetaMap: it speaks the --sldiID and MMI protocol, and commits the real one's faults.

A word in a record sets a fault off. Files beside the launcher set off the others, and record what it was given.
"""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

CONCEPTS = {
    "myocardial infarction": ["C9000009"],
    "asthma": ["C9000001"],
    "budesonide": ["C8000002"],  # a CUI that has since been retired
    "cough": ["C9000003"],
    "cold": ["C9000004", "C9000005"],
    "unheard": ["C7000000"],
}
home, options = Path(sys.argv[1]), sys.argv[2:]


def fatal(message):
    print(f"### MetaMap ERROR: {message}", file=sys.stderr)
    sys.exit(0)


print(f"{home}/SKRrun.20 {home}/metamap20.BINARY.Linux --lexicon db {' '.join(options)}", flush=True)
with (home / "started").open("a") as log:
    log.write(" ".join(options) + "\n")
if not {"--sldiID", "-N"} <= set(options):
    fatal("the stand-in needs --sldiID and -N")
if (home / "no_tagger").exists() or ("-y" in options and (home / "no_wsd").exists()):
    fatal("Calling socket_client_open: Connection refused")

for line in sys.stdin.buffer:
    if not line.endswith(b"\n"):
        break
    if not line.isascii() or b"|" not in line:
        fatal(f"bad input {line!r}")
    record, text = (part.strip() for part in line.decode().split("|", 1))
    record = record.partition(".")[0]  # MetaMap 2016 cuts an id at its first dot
    if not text:
        break
    with (home / "records").open("a") as log:
        log.write(text + "\n")
    if "FATAL" in text:
        fatal(f"failed on {text}")
    if "EXHAUST" in text:
        print(f"! Resource error: insufficient memory in {text}", file=sys.stderr)
        continue
    if "OUTAGE" in text and not (home / "repaired").exists():
        (home / "no_tagger").touch()
        fatal("Connection reset")
    if "CRASH" in text:
        print(f"{record}|MMI|5.18|Asthma|C90", end="", flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    if "HANG" in text or "ORPHAN" in text:
        with (home / "children").open("a") as log:
            log.write(f"{subprocess.Popen(['sleep', '600']).pid}\n")
    if "HANG" in text:
        time.sleep(600)

    for term, ids in CONCEPTS.items():
        if places := [f"{found.start()}/{len(term)}" for found in re.finditer(term, text.lower())]:
            positions = places[0] if len(places) == 1 else ",".join(f"[{place}]" for place in places)
            for cui in ids[-1:] if "-y" in options else ids:
                print(f'{record}|MMI|5.18|{term}|{cui}|[dsyn]|["{term}"-tx-1-"{text}"-noun-0]|TX|{positions}|C01.1')
    if found := re.search("(chest) and back (pain)", text):
        print(f'{record}|MMI|3.1|Pain|C9000006|[sosy]|["x"-tx-1-"x"-noun-0]|TX|{found.start()}/5,{found.start(2)}/4|')
    if found := re.search(r"\(([A-Z]+)\)", text):
        print(f"{record}|AA|{found[1]}|long form|1|2|3|9|{found.start(1)}:{len(found[1])}")
    sys.stdout.flush()
