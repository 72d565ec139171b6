FROM python:3.11-slim

WORKDIR /source
COPY constraints.txt .
# In a layer of its own, since it brings several GB of CUDA and seldom changes.
RUN pip install --no-cache-dir -c constraints.txt torch
COPY . .
RUN pip install --no-cache-dir -c constraints.txt '.[onnx]' \
    && useradd --create-home --uid 1000 muralsite \
    && install -d -o muralsite -m 700 /data /backups

USER muralsite
WORKDIR /data
ENV MURALSITE_DATA_DIR=/data PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["muralsite"]
CMD ["up", "--host", "0.0.0.0"]
