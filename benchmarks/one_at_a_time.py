"""The seconds of a warm `Corrector.correct`, in whichever release runs this: DB QUERIES FIRST_ROW"""

import json
import statistics
import sys
import time

from cbr.address import Corrector
from cbr.files import read_table

corrector, seconds = Corrector.open(sys.argv[1]), []
for text in read_table(sys.argv[2])["address"].slice(int(sys.argv[3]), 200):
    start = time.perf_counter()
    corrector.correct(text)
    seconds.append(time.perf_counter() - start)
print(json.dumps({"median": statistics.median(seconds[50:]), "mean": statistics.mean(seconds[50:])}))
