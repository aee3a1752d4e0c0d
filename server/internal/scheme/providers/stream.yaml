name: Stream Chat
secret: {help: the app's API secret}
signature: {from: "header:X-Signature"}
signed: "{body}"
event_type: json:type
confirmed: "SDK run: npm stream-chat 9.53.0"
