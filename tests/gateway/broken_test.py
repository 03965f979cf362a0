"""A stream that a writer has spoilt fails only what asks for it."""

import rig
import harness

SECOND = 10**9


class BrokenTest(rig.TestCase):
    def setUp(self):
        super().setUp()
        self.gateway = self.new_gateway()
        self.gateway.write(f"good v=1 {SECOND}\nbad v=2 {SECOND}")
        harness.wait_until(lambda: len(self.user.streams()) == 2, "the streams")
        self.ask("SELECT sum(v) FROM bad")  # which waits for the points
        writer = self.new_user()
        self.user.run("grant", "db.bad", writer.id, "--write")
        writer.spoil("*db.bad")

    def ask(self, query):
        return self.gateway.request("GET", "/query", db="db", q=query).json

    def total(self, name):
        return self.ask(f"SELECT sum(v) FROM {name}")["results"][0]["series"][0]["values"][0][1]

    def check_the_rest_works(self):
        self.gateway.write(f"good v=10 {2 * SECOND}\nbad v=20 {2 * SECOND}", code=None)
        self.gateway.write(f"good v=100 {3 * SECOND}")
        self.assertEqual(self.total("good"), 111)
        for query in ("sum(v) FROM bad", "* FROM bad", "v FROM bad", "sum(*) FROM /./"):
            self.assertIn("the stream is broken", str(self.ask("SELECT " + query)), query)
        self.assertIn("good", str(self.ask("SHOW MEASUREMENTS")))
        self.user.run("repair", "db.bad")
        self.gateway.write(f"bad v=200 {3 * SECOND}")
        self.assertEqual(self.total("bad"), 202)

    def test_a_running_gateway(self):
        self.check_the_rest_works()

    def test_a_gateway_that_starts_afterwards(self):
        self.gateway.stop()
        self.gateway.start()
        listed = self.gateway.request("GET", "/dashboard/streams", code=200).json["streams"]
        self.assertEqual([(each["name"], each["broken"]) for each in listed],
                         [("db.bad", True), ("db.good", False)])
        self.assertIn("the stream is broken: the manifest is malformed",
                      self.gateway.request("GET", "/dashboard/stream", stream="db.bad").error)
        self.gateway.request("GET", "/dashboard/stream", stream="db.good", code=200)
        self.check_the_rest_works()


if __name__ == "__main__":
    harness.main()
