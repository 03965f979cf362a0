"""Who may use the gateway."""

import base64
import http.client
import ssl

import rig
from rig import harness


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


class GuardTest(rig.TestCase):
    def test_the_token_in_each_spelling_and_nothing_else(self):
        gateway, token = self.new_gateway(), rig.TOKEN
        for header in [basic(f"anyone:{token}"), basic(f":{token}"), f"Token {token}",
                       f"bearer {token}", f"Token user:{token}"]:
            gateway.write("good v=1", headers={"Authorization": header})
        gateway.write("good v=1", headers={"Authorization": None}, u="x", p=token)
        for header in [None, "", "Bearer", "Bearer ", token, f"Digest {token}", f"Bearer {token}x",
                       f"Bearer {token[:-1]}", basic(token), basic(f"{token}:"), "Basic !!!",
                       basic("x" * 9000)]:
            reply = gateway.write("bad v=1", 401, headers={"Authorization": header})
            self.assertIn("authorization failed", reply.error)
            self.assertNotIn("Basic", reply.headers["WWW-Authenticate"])
        gateway.write("bad v=1\n" * 500_000, 401, headers={"Authorization": None}, p="")
        for path in ["/api/v2/write", "/api/v1/write", "/api/v1/read"]:
            gateway.request("POST", path, "bad v=1", {"Authorization": None}, 401, bucket="db")
        gateway.request("GET", "/ping", headers={"Authorization": None}, code=204)
        self.assertEqual(self.user.streams(), ["db.good"])
        self.assertNotIn(token, gateway.log)

    def test_a_page_from_another_origin_is_refused_even_with_the_token(self):
        gateway = self.new_gateway()
        for headers in [{"Origin": "https://page.example"}, {"Origin": "null"},
                        {"Origin": f"http://127.0.0.1:{gateway.port + 1}"},
                        {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"},
                        {"Host": f"page.example:{gateway.port}",
                         "Origin": f"http://page.example:{gateway.port}"},
                        {"Host": "127.0.0.1.page.example"}]:
            reply = gateway.write("bad v=1", 403, headers=headers)
            self.assertNotIn("Access-Control-Allow-Origin", reply.headers)
        gateway.request("OPTIONS", "/write", headers={"Origin": "https://page.example"}, code=403)
        for headers in [{"Origin": gateway.url, "Sec-Fetch-Site": "same-origin"},
                        {"Host": "localhost"}, {"Host": f"[::1]:{gateway.port}"}]:
            gateway.write("good v=1", headers=headers)
        self.assertEqual(self.user.streams(), ["db.good"])

    def test_a_token_that_it_makes_is_kept_sealed(self):
        gateway = self.new_gateway(token=None)
        token = gateway.token
        self.assertRegex(token, "^[0-9a-f]{48}$")
        self.assertIn(f"{gateway.url}/#token={token}", gateway.log)
        kept = self.user.home / "gateway-token"
        self.assertNotIn(bytes.fromhex(token), kept.read_bytes())
        gateway.stop()
        gateway.start()
        self.assertEqual(gateway.token, token)
        gateway.write("m v=1")
        gateway.stop()
        kept.unlink()
        gateway.start()
        self.assertNotEqual(gateway.token, token)

    def test_beyond_loopback_it_needs_tls(self):
        done = self.user.run("gateway", "--listen", "0.0.0.0:0", code=harness.USAGE)
        self.assertIn("--tls-cert", done.stderr)
        certs = self.directory / "certs"
        self.user.run("certs", certs, "127.0.0.1")
        self.user.run("gateway", "--listen", "127.0.0.1:0", "--tls-cert", certs / "ca.pem",
                      "--tls-key", certs / "ca.pem", code=harness.USAGE)
        gateway = self.new_gateway("--tls-cert", certs / "127.0.0.1.pem",
                                   "--tls-key", certs / "127.0.0.1.key")
        gateway.connect = lambda: http.client.HTTPSConnection(
            "127.0.0.1", gateway.port, context=ssl.create_default_context(cafile=certs / "ca.pem"))
        gateway.write("m v=1", headers={"Host": "gateway.example"})
        self.assertEqual(self.user.streams(), ["db.m"])
        taken = self.user.run("gateway", "--listen", f"127.0.0.1:{gateway.port}", code=1)
        self.assertIn("Address already in use", taken.stderr)


if __name__ == "__main__":
    harness.main()
