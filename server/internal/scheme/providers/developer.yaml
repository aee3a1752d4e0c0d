# Code hosting, infrastructure and developers' tools.

github:
  name: GitHub
  signature: {from: "header:X-Hub-Signature-256", prefix: sha256=, copies: "header:X-Hub-Signature"}
  signed: "{body}"
  event_id: header:X-GitHub-Delivery
  retries: never
  confirmed: "SDK run: npm @octokit/webhooks-methods 6.0.0"

anthropic:
  name: Anthropic
  like: standard-webhooks
  variants: []
  secret: {help: the endpoint's signing secret (whsec_…), refuse: {sk-ant-: an API key}}
  signed: "{header:webhook-id}.{timestamp}.{body}"
  nonce: header:webhook-id
  event_id: json:id
  retries: "yes"
  confirmed: "SDK run: npm @anthropic-ai/sdk 1.25.0"

aws-sns:
  name: Amazon SNS
  algorithm: rsa-v1_5-sha256
  signature: {from: "json:Signature", encoding: base64}
  timestamp: {from: "json:Timestamp", format: rfc3339, tolerance: 2h}
  signed: "Message\n{json:Message}\nMessageId\n{json:MessageId}\n\
    [Subject\n{json:Subject}\n][SubscribeURL\n{json:SubscribeURL}\n]\
    Timestamp\n{timestamp}\n[Token\n{json:Token}\n]\
    TopicArn\n{json:TopicArn}\nType\n{json:Type}\n"
  unsigned_body: true
  nonce: json:MessageId
  code: aws-sns
  event_id: json:MessageId
  retries: 1h
  options:
    topic_arn: {required: true, help: "your topics' ARNs, with commas between, since AWS signs for every account", recipient: "json:TopicArn"}
  caveat: >-
    Message, Subject and SubscribeURL are signed; MessageAttributes and UnsubscribeURL are not. Signature version 1 (SHA-1) is accepted too.
    A SubscriptionConfirmation arrives as an event, for you to visit its SubscribeURL. Raw message delivery is not signed.
  confirmed: "SDK run: npm sns-validator 0.3.5"

bitbucket:
  name: Bitbucket
  signature: {from: "header:X-Hub-Signature", prefix: sha256=, copies: "header:X-Hub-Signature-256"}
  signed: "{body}"
  retries: "yes"
  caveat: X-Request-UUID is not known to name one event; the event_id option can choose it.
  confirmed: Third-party documentation

buildkite:
  name: Buildkite
  secret: {help: "the webhook's token, set to be sent as X-Buildkite-Signature"}
  signature: {from: "header:X-Buildkite-Signature", prefix: signature=, separator: ",", single: true}
  timestamp: {from: "field:timestamp"}
  signed: "{timestamp}.{body}"
  caveat: The plain X-Buildkite-Token mode signs nothing, and is not accepted.
  confirmed: Official documentation and the source of go-buildkite

circleci:
  name: CircleCI
  secret: {help: the webhook's secret token}
  signature: {from: "header:circleci-signature", prefix: v1=, separator: ",", single: true}
  signed: "{body}"
  event_id: json:id
  retries: "yes"
  confirmed: Official documentation and its published example

clerk:
  name: Clerk
  like: svix
  retries: 3d
  confirmed: "SDK run: npm @clerk/backend 3.29.0"

elevenlabs:
  name: ElevenLabs
  signature: {from: "header:ElevenLabs-Signature", prefix: v0=, separator: ",", single: true}
  timestamp: {from: "field:t", tolerance: 30m}
  signed: "{timestamp}.{body}"
  confirmed: "SDK run: npm @elevenlabs/elevenlabs-js 2.77.0"

expo:
  name: Expo EAS
  algorithm: hmac-sha1
  signature: {from: "header:expo-signature", prefix: sha1=}
  signed: "{body}"
  retries: "yes"
  caveat: The body's id names the build or submission, and is not known to name one event.
  confirmed: Official documentation

gitea:
  name: Gitea
  signature:
    from: header:X-Gitea-Signature
    copies: header:X-Gogs-Signature | header:X-Forgejo-Signature | header:X-Hub-Signature | header:X-Hub-Signature-256
  code: gitea
  event_id: header:X-Gitea-Delivery
  retries: never
  caveat: A manual replay has a new ID.
  confirmed: "SDK run: code.gitea.io/sdk/gitea 0.25.1"

gitlab:
  name: GitLab
  algorithm: token
  secret: {help: "the signing token (whsec_…), or else the secret token"}
  signature: {from: "header:X-Gitlab-Token"}
  unsigned_body: true
  event_id: header:Idempotency-Key
  variants:
    - algorithm: hmac-sha256
      secret: {prefix: whsec_, encoding: base64, reserved: true}
      signature: {from: "header:webhook-signature", prefix: "v1,", separator: " ", encoding: base64}
      timestamp: {from: "header:webhook-timestamp"}
      signed: "{id}.{timestamp}.{body}"
      event_id: header:webhook-id
  caveat: With a signing token (whsec_…), body, time and ID are all signed, as in Standard Webhooks. Prefer it.
  confirmed: Official documentation and the sender's source

google-pubsub:
  name: Google Cloud Pub/Sub
  algorithm: rsa-v1_5-sha256
  signature: {from: "header:Authorization", prefix: "Bearer "}
  jwt:
    claims: {iss: "https://accounts.google.com | accounts.google.com", email_verified: "true"}
    leeway: 5m
  timestamp: {from: "claim:iat", tolerance: 65m}
  unsigned_body: true
  code: google-pubsub
  event_id: json:message.messageId
  retries: 7d
  options:
    audience: {required: true, help: "the push subscription's audience, by default its URL", recipient: "claim:aud"}
    service_account_email: {required: true, help: "the account that pushes, since anyone can choose any audience", recipient: "claim:email"}
  caveat: The token is reused for up to an hour, and whoever sees it can send any body until then. IDs are unique within a topic, so give each topic its own endpoint.
  confirmed: "SDK run: npm google-auth-library 10.9.1"

linear:
  name: Linear
  secret: {help: the webhook's signing secret, refuse: {lin_api_: an API key}}
  signature: {from: "header:Linear-Signature"}
  timestamp: {from: "json:webhookTimestamp", format: unix_ms}
  signed: "{body}"
  event_id: header:Linear-Delivery
  retries: 8h
  wants_200: true
  caveat: No two events share a Linear-Delivery, but Linear does not say that a retry keeps it.
  confirmed: "SDK run: npm @linear/sdk 104.2.0"

mux:
  name: Mux
  signature: {from: "header:Mux-Signature", prefix: v1=, separator: ","}
  timestamp: {from: "field:t"}
  signed: "{timestamp}.{body}"
  event_id: json:id
  confirmed: "SDK run: npm @mux/mux-node 15.3.0"

netlify:
  name: Netlify
  secret: {help: the notification's JWS secret token}
  signature: {from: "header:X-Webhook-Signature"}
  jwt: {claims: {iss: netlify}, body_hash: sha256}
  confirmed: Official documentation

openai:
  name: OpenAI
  secret: {help: the webhook's signing secret (whsec_…), prefix: whsec_, refuse: {sk-: an API key}}
  signature: {from: "header:webhook-signature", prefix: "v1,", separator: " ", encoding: base64}
  timestamp: {from: "header:webhook-timestamp"}
  signed: "{id}.{timestamp}.{body}"
  event_id: header:webhook-id
  # A secret is decoded only if it has the prefix.
  variants:
    - secret: {encoding: base64, reserved: true}
  confirmed: "SDK run: npm openai 7.83.0"

pagerduty:
  name: PagerDuty
  signature: {from: "header:X-PagerDuty-Signature", prefix: v1=, separator: ","}
  signed: "{body}"
  event_id: json:event.id
  retries: 48h
  confirmed: "SDK run: go-pagerduty 1.8.0"

qstash:
  name: Upstash QStash
  secret: {help: "the current signing key, and the next one as a second secret"}
  signature: {from: "header:Upstash-Signature", encoding: base64url}
  jwt: {claims: {iss: Upstash}, body_hash: body, url: sub}
  timestamp: {from: "claim:iat"}
  event_id: header:Upstash-Message-Id
  retries: "yes"
  confirmed: "SDK run: npm @upstash/qstash 2.12.1"

replicate:
  name: Replicate
  like: standard-webhooks
  variants: []
  secret: {help: the account's webhook signing secret (whsec_…)}
  retries: 1m
  caveat: Only a prediction's last webhook is retried.
  confirmed: "SDK run: npm replicate 1.4.0"

sentry:
  name: Sentry
  secret: {help: the integration's client secret}
  signature: {from: "header:Sentry-Hook-Signature | header:Sentry-App-Signature"}
  signed: "{body}"
  confirmed: The sender's source

supabase:
  name: Supabase Auth Hooks
  like: standard-webhooks
  variants: []
  secret: {help: "the hook's secret (v1,whsec_…)", label: "v1,"}
  retries: "yes"
  caveat: A hook waits five seconds for an answer, and each attempt has a new ID. Database Webhooks are not covered.
  confirmed: The sender's source, and npm standardwebhooks 1.4.2 run

tailscale:
  name: Tailscale
  secret: {help: the webhook's secret (tskey-webhook-…)}
  signature: {from: "header:Tailscale-Webhook-Signature", prefix: v1=, separator: ","}
  # Hourly retries are reported to keep the first timestamp.
  timestamp: {from: "field:t", tolerance: 25h}
  signed: "{timestamp}.{body}"
  events: body
  retries: 24h
  confirmed: Official sample code; retries from third-party documentation

terraform:
  name: HCP Terraform
  algorithm: hmac-sha512
  secret: {help: the notification configuration's token}
  signature: {from: "header:X-TFE-Notification-Signature"}
  signed: "{body}"
  caveat: For notifications. A run's ID is shared by all its events, so it is no event ID.
  confirmed: Official documentation

vercel:
  name: Vercel
  algorithm: hmac-sha1
  secret: {help: "the webhook's secret, or an integration's client secret"}
  signature: {from: "header:x-vercel-signature"}
  signed: "{body}"
  event_id: json:id
  retries: 24h
  confirmed: Third-party documentation

workos:
  name: WorkOS
  signature: {from: "header:WorkOS-Signature", prefix: v1=, separator: ", ", single: true}
  timestamp: {from: "field:t", format: unix_ms}
  signed: "{timestamp}.{body}"
  event_id: json:id
  confirmed: "SDK run: npm @workos-inc/node 12.3.0"
