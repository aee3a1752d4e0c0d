name: LINE WORKS
secret: {help: the bot secret}
signature: {from: "header:X-WORKS-Signature", encoding: base64}
signed: "{body}"
event_type: json:type
confirmed: "Official sample code"
