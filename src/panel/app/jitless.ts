import * as z from "zod";

// The page's policy forbids `eval`. This has to run before any schema is made.
z.config({ jitless: true });
