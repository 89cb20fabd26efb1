"""Serves Bolt from ArcadeDB on loopback until standard input closes: `standin.py BOLT_PORT HTTP_PORT`.

The first line of standard input is the password of `root`. The data lands in the working folder.
"""

import sys

import arcadedb_embedded


def serve(bolt_port, http_port):
    config = {
        "host": "127.0.0.1",
        "http_port": http_port,
        "bolt_port": bolt_port,
        "server_plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
        "server_defaultDatabases": "events[]",
    }
    with arcadedb_embedded.create_server("server", sys.stdin.readline().strip(), config):
        print("ready", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    serve(*map(int, sys.argv[1:]))
