"""A real InfluxDB, as an oracle and as a place to move from."""

import subprocess

import rig
from rig import harness


class InfluxDB(rig.Gateway):
    """A real influxd on loopback, which is asked as the gateway is."""

    def __init__(self, directory):
        self.port, self.token, self._log = harness.free_ports(1)[0], "", directory / "influxd.log"
        config = directory / "influxd.conf"
        config.write_text(f"""
            reporting-enabled = false
            reporting-disabled = true
            bind-address = "127.0.0.1:{harness.free_ports(1)[0]}"
            [meta]
            dir = "{directory}/meta"
            [data]
            dir = "{directory}/data"
            wal-dir = "{directory}/wal"
            [monitor]
            store-enabled = false
            [http]
            bind-address = "127.0.0.1:{self.port}"
            """)
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(["influxd", "-config", config], stdout=log, stderr=log)

    def is_up(self):
        assert self.process.poll() is None, self.log
        return "Listening for signals" in self.log
