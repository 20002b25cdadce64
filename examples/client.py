"""A whole client of the WebSocket protocol: type a request, and save the spoken replies.

python examples/client.py "ADDRESS THAT serve PRINTED" "Run the tests." replies.wav
"""

import json
import sys
import uuid
import wave
from urllib.parse import parse_qs, urlsplit

from websockets.sync.client import connect

ENDED = {"completed", "failed", "cancelled", "interrupted", "waiting-user"}


def converse(link: str, request: str, speaker: wave.Wave_write) -> None:
    address = urlsplit(link)
    url = f"{address.scheme.replace('http', 'ws')}://{address.netloc}/ws"
    token = parse_qs(address.query)["token"][0]
    with connect(url, additional_headers={"Authorization": f"Bearer {token}"}) as socket:
        socket.send(json.dumps({"type": "text", "id": uuid.uuid4().hex, "text": request}))
        routed, working, unfinished = False, False, set()
        for message in socket:
            if isinstance(message, bytes):
                speaker.writeframes(message)
                continue
            frame = json.loads(message)
            if frame["type"] == "error":
                sys.exit(frame["message"])
            elif frame["type"] == "sentence":
                print(frame["text"])
            elif frame["type"] == "sentence_end":
                # A real player sends this only when the last sample has left the speaker.
                socket.send(json.dumps({**frame, "type": "played"}))
            elif frame["type"] == "event":
                kind, data = frame["event"]["type"], frame["event"]["data"]
                routed = routed or kind == "voice/routed"
                if kind == "voice/task-observation":
                    working = data["status"] not in ENDED
                elif kind == "voice/utterance-start":
                    unfinished.add(data["utteranceId"])
                elif kind == "voice/utterance-end":
                    unfinished.discard(data["utteranceId"])
                    if routed and not working and not unfinished:
                        return


if __name__ == "__main__":
    with wave.open(sys.argv[3], "wb") as file:
        file.setparams((1, 2, 24000, 0, "NONE", ""))
        converse(sys.argv[1], sys.argv[2], file)
