"""Memories of an invented web shop, and prompts with the memory that each needs.

All of it is model-written and model-labelled. Most prompts give only a symptom.
"""

MEMORIES = {
    "keys": "The JWT signing key is rotated on every release, so all sessions become invalid.",
    "money": "Prices are stored as integer cents. Floats once left invoices a cent short.",
    "webhook": "Stripe delivers a webhook more than once, so the handler must be idempotent.",
    "replica": "The read replica lags by up to two seconds. Read from the primary after a write.",
    "thumbs": "Thumbnails are resized by a background worker, and appear a minute after upload.",
    "zones": "All timestamps are UTC in the database, and converted only in the templates.",
    "mail": "Staging never sends real email: everything goes to the Mailpit inbox.",
    "index": "Build indexes on the orders table CONCURRENTLY, or the migration locks checkout.",
    "cdn": "The CDN caches product pages for ten minutes, and a price change does not purge them.",
    "flaky": "test_checkout_flow fails in parallel runs, because two workers share one Redis db.",
    "limit": "The carrier's API allows 60 requests a minute, and then bans us for an hour.",
    "delete": (
        "Customers are never deleted, only anonymised, since invoices are kept for ten years."
    ),
    "search": (
        "Product search uses Postgres trigrams. We dropped Elasticsearch as too costly to run."
    ),
    "csv": "The CSV export writes a byte-order mark, or Excel garbles accented names.",
    "stock": "Stock is reserved with SELECT FOR UPDATE, so two buyers cannot take the last item.",
    "node": "The frontend build needs Node 20. On 22 the sass plugin crashes.",
    "vat": "VAT is computed per line and then summed, as the tax office requires.",
    "flags": "Feature flags are read once at start-up, so flipping one needs a restart.",
    "upload": "nginx rejects request bodies over 10 MB before they reach the application.",
    "coupon": "A coupon applies before shipping is added, and two coupons never stack.",
}

PROMPTS = {
    "users get logged out after deploy": "keys",
    "switch the price column to float": "money",
    "some customers were charged twice for one Stripe payment": "webhook",
    "right after saving the address the page still shows the old one, a reload fixes it": "replica",
    "new product photos have no preview image at first": "thumbs",
    "order times are shown an hour off for people in Berlin": "zones",
    "I never receive the password reset mail on staging": "mail",
    "add an index on orders.customer_id": "index",
    "we changed a price but the site keeps showing the old one": "cdn",
    "test_checkout_flow is red again on CI": "flaky",
    "fetch tracking status from the carrier for all 5000 open parcels": "limit",
    "implement the delete my account button": "delete",
    "should we bring in Elasticsearch?": "search",
    "remove the weird first bytes from the exported csv": "csv",
    "we oversold the last item during the sale": "stock",
    "upgrade to the latest Node": "node",
    "simplify the tax calculation by applying it to the total": "vat",
    "I turned the flag on and nothing happened": "flags",
    "uploading a large video gives 413": "upload",
    "let people combine discount codes": "coupon",
}

OTHER_TASKS = (
    "make the footer links darker",
    "add a dark mode toggle to the settings page",
    "fix the typo in the README",
    "rename the Basket class to Cart",
    "write a blog post announcing the wish list",
    "add type hints to the reviews module",
    "translate the FAQ into French",
    "the logo is blurry on retina screens",
    "set up pre-commit with ruff",
    "add keyboard navigation to the menu",
)

SMALL_TALK = (
    "thanks, that works",
    "no, undo that",
    "can you explain what you just did?",
    "go with the second option",
    "same error as before",
    "I'm back from lunch, where were we?",
    "great, commit and push",
    "too long, summarise",
    "merge it when CI is green",
    "my mistake, carry on",
)
