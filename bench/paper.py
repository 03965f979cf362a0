"""The experiments of the TimeCrypt paper, on synthetic data. experiments/ describes each.

In a figure's name, 2p20 stands for 2^20 windows. The index grows to 2^24 of them, or with
TIMECRYPT_BENCH_INDEX_BITS=26 to the paper's 2^26, which takes about five minutes and 6 GB.
"""

from cluster import cluster
from lab import experiment, on_new_server
from rig import Figure, Rig


def copies(rig: Rig) -> list[Figure]:
    with rig.server() as single, cluster(rig) as frontend:
        return experiment(rig, "copies", "all nodes share this machine's cores and disk",
                          single.address, frontend.address)


def run(rig: Rig) -> list[Figure]:
    return [
        *experiment(rig, "index", "in process, with the narrowest digest: a sum and its tag"),
        *experiment(rig, "keys", "for one series, at a random start"),
        *on_new_server(rig, "epochs", "the mean of a year in windows of 1h"),
        *on_new_server(rig, "health", "30 days of 12 columns at 50 Hz"),
        *on_new_server(rig, "trend", "a slope for each of 100 hosts over 30 days"),
        *on_new_server(rig, "energy", "1,000 households grant 30 days at a resolution of 1d"),
        *copies(rig),
    ]
