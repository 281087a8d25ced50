import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const server = { target: "http://127.0.0.1:8000", ws: true };

export default defineConfig({
  plugins: [react()],
  // The server puts a fresh nonce in its place.
  html: { cspNonce: "STYLE_NONCE" },
  build: {
    outDir: "../api/console_files",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1_000,
  },
  server: {
    proxy: { "/graphql": server, "/auth": server, "/export": server, "/import": server },
  },
});
