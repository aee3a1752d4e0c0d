name: Nango
secret: {help: the environment's webhook signing key}
signature: {from: "header:X-Nango-Hmac-Sha256", copies: "header:X-Nango-Signature"}
signed: "{body}"
event_type: json:type
confirmed: "SDK run: npm @nangohq/node 0.71.10"
