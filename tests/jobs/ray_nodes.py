"""Starts a Ray head and a worker, prints the head's address, and waits to be ended.

`ray start` adds no worker while Ray is held to loopback, so this uses Ray's own test cluster.
"""

import signal

from ray.cluster_utils import Cluster

node = {"node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}
cluster = Cluster()
# The head has no cores, so every job must run on the worker.
cluster.add_node(num_cpus=0, include_dashboard=False, **node)
cluster.add_node(num_cpus=2, **node)
print(cluster.address, flush=True)
signal.pause()
